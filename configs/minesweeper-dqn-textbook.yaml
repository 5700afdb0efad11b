# The DQN of every course: Adam, the Huber loss, a target network, epsilon-greedy moves, one click
# a look and a discount of 0.9. It has the network and the rewards of minesweeper-dqn-plain.
kind: minesweeper
method: textbook
steps: 6500
game: {board: 7x7/6, extra_mines: 4}
network: {channels: 24, rounds: 3}
learning:
  loss: huber
  optimizer: adamw
  weight_decay: 0  # which makes it plain Adam
  learning_rate: 4.0e-3
  batch_size: 64
  gamma: 0.9
  target_update_interval: 200
replay: {games: 32, buffer_size: 50000, learning_starts: 1000}
exploration: {random_start: 0.3, random_end: 0.02, fraction: 0.3}
validation: {times: 5, games: 300}
