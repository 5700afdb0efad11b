kind: sudoku
method: bounded
steps: 4000
game: {rules: reference, start: practice, pool: 20000, nearly_empty: 0.4}
network: {name: conv, channels: 16, rounds: 4, fit: true}
values: {squash: 20, advantage: 0.6}
imitation: {weight: 8, batch_size: 12}
learning: {optimizer: muon, learning_rate: 0.008, batch_size: 16, gamma: 0.95, n_steps: 8, target_update_interval: 5,
  backup: softmax, mask_actions: false, average: 0.003}
replay: {games: 16, buffer_size: 10000}
exploration: {random_start: 1.0, random_end: 0.005, fraction: 0.02, temperature: 0.02}
play: {opening: 10, focus: 1.0}
validation: {times: 4, games: 200}
