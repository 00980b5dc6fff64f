title: A first look at SigLIP
description: >-
  Ten kinds of experiment on the embedded data: 20 photos with model-labelled captions,
  and Fashion-MNIST, in which coats and shirts are hard to tell apart.
publish_photos: true

models:
  siglip: google/siglip-base-patch16-224
  stock: {id: google/siglip-base-patch16-224, backend: transformers}

datasets:
  photos: builtin:photos
  clothes: {from: builtin:fashion, per_label: 10}
  coats_and_shirts: {from: builtin:fashion, labels: [coat, shirt]}

experiments:
  pairs:
    title: How close is a photo to its caption?
    kind: pair_similarity
    data: photos
    models: &siglip [siglip]
    expect:
      mean_similarity: {min: 0.10}
      dimension: {min: 768, max: 768}

  matrix:
    title: Does each pair beat its rivals?
    kind: similarity_matrix
    data: photos
    models: *siglip
    expect:
      diagonal_dominance: {min: 0.9}

  categories:
    title: Can it name clothes without training?
    kind: zero_shot
    data: clothes
    models: *siglip
    templates: ["a photo of a {}.", "a black and white product photo of a {}."]
    expect:
      top1: {min: 0.55}

  search:
    title: Can it find a photo from a loose description?
    kind: search
    data: photos
    models: *siglip
    queries:
      - {text: a bird that hunts at night, relevant: [owl.jpg]}
      - {text: something to eat for breakfast, relevant: [pancakes.jpg]}
      - {text: space travel, relevant: [shuttle.jpg, astronaut.jpg]}
      - {text: art supplies, relevant: [brushes.jpg, pencils.jpg]}
      - {image: cat.jpg, relevant_labels: [animal]}
    expect:
      mrr: {min: 0.8}

  prompts:
    title: Can prompts tell a coat from a shirt?
    kind: prompt_gap
    data: coats_and_shirts
    models: *siglip
    positive: coat
    prompts: &prompts
      coat: [a photo of a coat, a warm winter jacket]
      shirt: [a photo of a shirt, a light buttoned shirt]
    expect:
      auc: {min: 0.85}

  centroids:
    title: Do examples do better than prompts?
    kind: centroid_gap
    data: coats_and_shirts
    models: *siglip
    positive: coat
    prompts: *prompts
    expect:
      auc: {min: 0.85}

  sweep:
    title: How many dimensions hold the difference?
    kind: pca_sweep
    data: coats_and_shirts
    models: *siglip
    expect:
      best_centroid: {min: 0.75}

  curve:
    title: How many labels does it take?
    kind: data_efficiency
    data: coats_and_shirts
    models: *siglip
    expect:
      centroid@1.0: {min: 0.75}

  tuned_matches_stock:
    title: Does the tuned path give the stock model's vectors?
    kind: parity
    data: photos
    reference: stock
    expect:
      image_min_cosine: {min: 0.99999}
      text_min_cosine: {min: 0.99999}

  speed:
    title: How fast is it here?
    kind: throughput
    data: photos
    models: *siglip
    items: 16
    expect:
      items_per_second: {min: 0.5}
