baseline: true
models:
  toy:
    factory: table_model.py:TableModel
    args: {}
datasets:
  shop:
    folder: photos
    table: table.csv
experiments:
  names:
    data: shop
    kind: zero_shot
  axis:
    data: shop
    kind: centroid_gap
    positive: coat
    folds: 2
  speed:
    data: shop
    kind: throughput
    rounds: 3
    items: 2
