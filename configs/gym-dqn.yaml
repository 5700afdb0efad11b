# For any Gymnasium environment with discrete actions: gridq train gym-dqn --env CartPole-v1
kind: gym
method: textbook
steps: 3500
network: {width: 128}
learning:
  optimizer: muon
  learning_rate: 6.0e-3
  batch_size: 256
  gamma: 0.99
  n_steps: 6
  target_update_interval: 10
  double_dqn: true
  average: 0.01
  max_grad_norm: 10.0
replay: {games: 32, buffer_size: 30000, learning_starts: 1000}
exploration: {random_start: 1.0, random_end: 0.015, fraction: 0.25, hold: 8}
validation: {times: 5, games: 20}
