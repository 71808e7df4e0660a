# Every setting of the lab. Edit, run `make`, then `make compare` to see whether it helped.
# `perceptlab plugins` lists the other sources, models, activations, losses and optimizers, with
# their options. A mistake here is refused before any result is touched.

# Generated or fetched data. `source` names a plugin; the other keys are its options.
datasets:
  clouds:
    source: gaussian_clouds
    centers: [[3, 3], [3, -2]]
    noise: 1.0
    train: 300000             # enough for 60 epochs in which no point is seen twice
    test: 10000
    seed: 0
  pair:
    source: gaussian_pair
    positive: [6, 3]
    negative: [3, 6]
    noise: 1.0
    per_class: 100
    train: 150                # the other 50 are the test set
    seed: 0
  book: {source: points}      # the three points of Li Hang's worked example
  xor: {source: xor, train: 400, test: 1000, noise: 0.15, seed: 0}
  moons: {source: moons, train: 1000, test: 1000, noise: 0.15, seed: 0}
  circles: {source: circles, train: 1000, test: 1000, noise: 0.1, seed: 0}
  spirals: {source: spirals, train: 2000, test: 1000, noise: 0.03, seed: 0}
  fashion: {source: fashion_mnist}    # `folder: PATH` uses a copy of your own

# Your own data. `perceptlab add FILE --target COLUMN` writes an entry such as
#   penguins: {path: data/own/penguins.csv, target: species}
files: {}

# Drawn into figures/RUN for each run that they apply to. Changing them retrains nothing.
figures:
  data: {}
  boundary: {levels: [0.3, 0.5, 0.7]}    # probabilities: dashed, solid, dashed
  line: {}
  curves: {}
  confusion: {}
  weights: {units: 40}
  mistakes: {count: 24}
  activations: {}
  hidden: {}
  gradients: {}
  trace: {}
  roc: {}
  precision_recall: {}
  calibration: {}
  residuals: {}
  importance: {columns: 15}
  effects: {}

# A run needs only `dataset` and `model`. It then scales its inputs and stops early on
# validation data. With `epochs`, it trains that long on all the training data.
runs:
  # Lesson 1: one unit and a sigmoid.
  perceptron_sigmoid:
    dataset: clouds
    model: sigmoid_unit
    seeds: [1337, 0, 1, 2, 3]
    inputs: raw               # or standardize, whiten
    optimizer: adam
    lr: 0.01
    batch_size: 1000
    fresh_batches: 5          # batches in an epoch, all of new points
    min_epochs: 12            # stop once this many epochs are done,
    stop_loss: 0.3            # the last batch's loss is at most this,
    stop_change: 0.001        # and the last two batch losses are this close
    epochs: 60                # the cap

  # Lesson 2: sign(w.x + b), by least squares and by Rosenblatt's rule.
  perceptron_least_squares:
    dataset: pair
    model: least_squares
    seeds: [0, 1, 2, 3, 4]
    inputs: raw
    optimizer: sgd
    lr: 0.001
    batch_size: all           # so an epoch is one step
    epochs: 50000
    log_every: 1000
  perceptron_primal:
    dataset: pair
    model: rosenblatt_primal
    seeds: [0, 1, 2, 3, 4]
    inputs: raw
    lr: 1.0
    order: shuffled           # or fixed, first_wrong
    keep: pocket              # or last, averaged
    epochs: 20                # no line separates this data, so the rule never stops by itself
  perceptron_dual:
    dataset: pair
    model: rosenblatt_dual
    seeds: [0, 1, 2, 3, 4]
    inputs: raw
    lr: 1.0
    order: shuffled
    keep: pocket
    epochs: 20
  perceptron_textbook:
    dataset: book
    model: rosenblatt_dual
    inputs: raw
    order: first_wrong        # an epoch is one correction
    keep: last
    epochs: 20
  fashion_perceptron:
    dataset: fashion
    model: rosenblatt_primal
    seeds: [0, 1, 2, 3, 4]
    keep: averaged
    epochs: 5

  # Lesson 3: a line fails XOR, a hidden layer solves it, but only with a non-linearity.
  xor_perceptron:
    dataset: xor
    model: rosenblatt_primal
    seeds: [0, 1, 2, 3, 4]
    keep: last
    epochs: 15
  xor_mlp:
    dataset: xor
    model: mlp_scratch
    seeds: [0, 1, 2, 3, 4]
    hidden: [8]
    activation: relu
    optimizer: adam
    lr: 0.02
    batch_size: 50
    epochs: 15
  xor_mlp_linear:
    dataset: xor
    model: mlp_scratch
    seeds: [0, 1, 2, 3, 4]
    hidden: [8]
    activation: identity
    optimizer: adam
    lr: 0.02
    batch_size: 50
    epochs: 15

  # Lesson 3 on Fashion-MNIST: 784-256-10 from bare tensors, then from nn.Sequential.
  mlp_scratch:
    dataset: fashion
    model: mlp_scratch
    seeds: [0, 1, 2, 3, 4]
    hidden: [256]             # a number per hidden layer
    activation: relu          # or sigmoid, tanh, gelu, identity
    loss: cross_entropy       # or squared_error
    weight_std: 0.01
    bias_std: 0.0
    optimizer: sgd            # or adam, adamw, muon
    lr: 0.390625              # 100/256, on the mean gradient of a batch
    batch_size: 256
    epochs: 5
    resize: null              # 14 would halve the images' sides
    validation: 0.0           # 0.1 would hold out a tenth, the same for every seed
    device: cpu               # or cuda
  mlp_sequential:
    dataset: fashion
    model: mlp_sequential
    seeds: [0, 1, 2, 3, 4]
    hidden: [256]
    activation: relu
    weight_std: 0.01
    bias_std: 0.01
    optimizer: sgd
    lr: 0.5
    batch_size: 256
    epochs: 5
    resize: null
    validation: 0.0
    device: cpu

  # Beyond the lessons: 90% in a second or two a seed. These were chosen on validation data.
  mlp_fast:
    dataset: fashion
    model: mlp_scratch
    seeds: [0, 1, 2, 3, 4]
    power: 0.5                # square-rooted pixels,
    inputs: whiten            # with their correlations removed
    whiten_epsilon: 0.15
    hidden: [192, 128]
    activation: relu
    optimizer: adamw
    lr: 0.008
    weight_decay: 0.2
    schedule: linear
    warmup: 0.1
    label_smoothing: 0.1
    batch_size: 500
    epochs: 4
    precision: mixed          # bfloat16 where the processor has it
