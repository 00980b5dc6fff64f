# The thresholds are loose ones around figures commonly quoted for CLIP ViT-B/32 (prompt gap about
# 0.03, centroid gap about 0.25, the SVM about 2 points ahead, the centroid ahead at 30 samples).
# This project has not yet run that model: the suite has been run only with SigLIP, through --model.
title: A walk through CLIP
description: >-
  From one image and its caption to a price axis. The thresholds are loose ones around commonly
  quoted figures, which this project has not reproduced with CLIP itself.

models:
  clip: {id: openai/clip-vit-base-patch32, optional: true}
  clip-st: {id: sentence-transformers/clip-ViT-B-32, backend: sentence-transformers, optional: true}

datasets:
  photos: builtin:photos
  owl: {from: photos, labels: [animal], limit: 1}
  houses:
    download: https://github.com/emanhamed/Houses-dataset/archive/refs/heads/master.zip
    optional: true
    folder: Houses-dataset-master/Houses Dataset
    table: HousesInfo.txt
    columns: [bedrooms, bathrooms, area, zipcode, price]
    image: "{row}_bedroom.jpg"
  ends_100:
    from: houses
    extremes: {by: price, n: 100, labels: [cheap, expensive]}
  ends_150:
    from: houses
    extremes: {by: price, n: 150, labels: [cheap, expensive]}

experiments:
  one_pair:
    kind: pair_similarity
    data: owl
    models: &clip [clip]
    expect:
      mean_similarity: {min: 0.05, max: 0.45}

  matrix:
    kind: similarity_matrix
    data: photos
    models: *clip
    expect:
      diagonal_dominance: {min: 0.8}

  which_label:
    kind: zero_shot
    data: owl
    models: *clip
    templates: ["a photo of {}"]
    classes: {animal: an owl, dog: a dog, car: a car, mountain: a mountain, flower: a flower}
    expect:
      top1: {min: 1}

  night_bird:
    kind: search
    data: photos
    models: *clip
    queries:
      - {text: a bird that hunts at night, relevant: [owl.jpg]}
    expect:
      worst_rank: {max: 2}

  libraries_agree:
    kind: parity
    data: photos
    reference: clip
    expect:
      image_min_cosine: {min: 0.999}
      text_min_cosine: {min: 0.999}

  prompts:
    kind: prompt_gap
    data: ends_100
    models: *clip
    positive: expensive
    prompts: &prompts
      expensive:
        - a luxurious expensive high-end bedroom
        - a premium elegant sophisticated bedroom interior
        - a wealthy upscale designer bedroom
        - a lavish opulent master bedroom suite
        - a high-class refined luxury bedroom with fine furniture
      cheap:
        - a cheap budget low-cost bedroom
        - a basic simple affordable bedroom interior
        - a poor run-down shabby bedroom
        - a modest low-budget cramped bedroom
        - a worn-out old dated bedroom with cheap furniture
    expect:
      gap: {min: 0.01, max: 0.06}

  centroids:
    kind: centroid_gap
    data: ends_100
    models: *clip
    positive: expensive
    split: ordered
    prompts: *prompts
    expect:
      gap: {min: 0.15, max: 0.35}

  sweep:
    kind: pca_sweep
    data: ends_150
    models: *clip
    split: stratified
    pca_fit: all
    expect:
      svm_advantage: {min: -0.02, max: 0.06}

  curve:
    kind: data_efficiency
    data: ends_150
    models: *clip
    split: stratified
    pca_fit: all
    expect:
      low_data_advantage: {min: 0}
