# Creates full boards under strict rules, from rewards alone. Q is the chance of winning.
kind: sudoku
steps: 4000
game:
  start: partial
  forced_moves: 0.5
  rewards: {move: 0, out_of_range: 0, line_clash: 0, box_clash: 0, time_out: 0, complete: 1}
network: {channels: 16, rounds: 3}
learning: {learning_rate: 4.0e-3, batch_size: 32, target_update_interval: 25}
replay: {games: 16, buffer_size: 20000}
exploration: {random_start: 1.0, random_end: 0.25}
validation: {times: 5, games: 100}
