# The settings for ppo.py. A step is one update, and a rollout is 8 turns of all the games.
kind: minesweeper
method: textbook
steps: 1500
game: {board: 5x5/3}
learning:
  loss: mse  # PPO has its own loss; this only shows the logits as they are
  optimizer: muon
  learning_rate: 3.0e-3
  batch_size: 128
  gamma: 0.5
replay: {games: 128}
validation: {board: 5x5/3, times: 3, games: 1000, keep: last}
