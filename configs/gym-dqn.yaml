# For any Gymnasium environment with discrete actions: gridq train gym-dqn --env CartPole-v1
kind: gym
method: textbook
steps: 5000
network: {width: 128}
learning:
  learning_rate: 2.0e-3
  batch_size: 128
  gamma: 0.99
  n_steps: 5
  target_update_interval: 20
  double_dqn: true
  max_grad_norm: 10.0
replay: {games: 16, buffer_size: 100000, learning_starts: 1000}
exploration: {random_start: 1.0, random_end: 0.04, fraction: 0.2}
validation: {times: 5, games: 20}
