title: Can a model see wealth?
description: >-
  Bedrooms of 535 houses, with their prices, from the Houses dataset
  (E. Ahmed and M. Moustafa, "House price estimation from visual and textual features", IJCCI 2016).

models:
  siglip: google/siglip-base-patch16-224

datasets:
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
  prompts:
    title: Can words alone tell a cheap bedroom from an expensive one?
    kind: prompt_gap
    data: ends_100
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
      auc: {min: 0.90}

  centroids:
    title: Do examples do better than words?
    kind: centroid_gap
    data: ends_100
    positive: expensive
    prompts: *prompts
    expect:
      auc: {min: 0.97}
      unit_gap_ratio: {min: 1.5}

  sweep:
    title: How many dimensions does wealth take?
    kind: pca_sweep
    data: ends_150
    expect:
      centroid@10: {min: 0.85}

  curve:
    title: The centroid against the SVM, on little data
    kind: data_efficiency
    data: ends_150
    expect:
      centroid@0.1: {min: 0.80}

  price:
    title: Can it put a price on every bedroom?
    kind: regression
    data: houses
    target: price
    log: true
    expect:
      spearman: {min: 0.74}

  copies:
    title: Repeated photos
    kind: data_audit
    data: houses
    expect:
      exact_duplicates: {max: 1}

  shortcuts:
    title: Shortcuts that a model could take
    kind: data_audit
    data: ends_150
    expect:
      conflicting_labels: {max: 0}
