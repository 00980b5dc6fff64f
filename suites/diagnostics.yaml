title: Probes, scorers and audits
description: The kinds that the quickstart leaves out, on the same embedded data.
publish_photos: true

models:
  siglip: google/siglip-base-patch16-224

datasets:
  photos: builtin:photos
  clothes: {from: builtin:fashion, per_label: 10}
  coats_and_shirts: {from: builtin:fashion, labels: [coat, shirt]}

experiments:
  probe:
    title: What do five labels a class buy?
    kind: linear_probe
    data: clothes
    shots: 5
    expect:
      accuracy: {min: 0.6}

  ink:
    title: Does a vector know how much of the image is covered?
    kind: regression
    data: coats_and_shirts
    target: ink
    expect:
      spearman: {min: 0.7}

  deployed:
    title: Does a frozen scorer still work?
    kind: score
    data: coats_and_shirts
    prompts: {high: [a warm winter jacket], low: [a light buttoned shirt]}
    positive: coat
    expect:
      auc: {min: 0.8}

  clusters:
    title: Do the clothes fall into their classes unaided?
    kind: clustering
    data: clothes
    keywords: [t-shirt, trousers, pullover, dress, coat, sandal, shirt, sneaker, bag, ankle boot]
    expect:
      nmi: {min: 0.6}

  hard_negatives:
    title: Does it notice one wrong detail in a caption?
    kind: caption_choice
    data: photos
    by: label
    expect:
      accuracy: {min: 0.8}

  damage:
    title: What do blur, compression and noise cost?
    kind: robustness
    data: photos
    perturbations: [blur, jpeg, noise]
    strengths: [2, 4]
    expect:
      mean_cosine: {min: 0.75}

  audit:
    title: Is the data sound?
    kind: data_audit
    data: coats_and_shirts
    against: photos
    expect:
      exact_duplicates: {max: 0}
      shared_images: {max: 0}
