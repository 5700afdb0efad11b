# A small minesweeper-dqn, which wins most beginner games within seconds.
extends: minesweeper-dqn
steps: 300
log_every: 20
game: {board: 7x7/6, extra_mines: 2}
network: {channels: 24, rounds: 4, free_rounds: 0}
learning: {learning_rate: 4.5e-2, max_grad_norm: 0.2, batch_size: 48}
lessons: {later_looks: 6}
replay: {games: 48, buffer_size: 600, learning_starts: 64}
exploration: {temperature: 0.02, sure_risk: 0.06, scouts: 0.6, scout_chance: 0.35}
play: {rounds: null, symmetries: false}
validation: {times: 4, games: 100, keep: last}
