datasets:
  moons: {source: moons, train: 500, test: 200, noise: 0.15}
files:
  customers: {path: customers.csv, target: churned}
figures: {}
runs:
  line: {dataset: moons, model: rosenblatt_primal, epochs: 3, validation: 0.4}
  net: {dataset: moons, model: mlp_scratch, hidden: [16], lr: 0.03, epochs: 30, validation: 0.4}
  table: {dataset: customers, model: mlp_sequential, hidden: [4], seeds: [0, 1]}
