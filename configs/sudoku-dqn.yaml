# Creates full boards under strict rules, from rewards alone. Q is the chance of winning.
kind: sudoku
method: textbook
steps: 4500
game:
  start: partial
  pool: 20000
  forced_moves: 0.8
  rewards: {move: 0, out_of_range: 0, line_clash: 0, box_clash: 0, time_out: 0, complete: 1}
network: {channels: 16, rounds: 5}
learning: {learning_rate: 6.0e-3, batch_size: 32, target_update_interval: 25, double_dqn: true}
replay: {games: 24, buffer_size: 20000}
exploration: {random_start: 1.0, random_end: 0.15, fraction: 0.2}
# Greedy play follows few routes, so its win rate jumps between validations: check often.
validation: {times: 12, games: 60}
