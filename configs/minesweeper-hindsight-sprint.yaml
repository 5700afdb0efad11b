# Wins three beginner games in four after a second of training. For a stronger agent, take the demo.
extends: minesweeper-demo
steps: 80
log_every: 5
game: {board: 6x6/4, extra_mines: 4}
network: {channels: 20, rounds: 4}
learning: {learning_rate: 4.5e-2, weight_decay: 1, adam_beta2: 0.999, max_grad_norm: 0.2, n_steps: 1}
exploration: {sure_risk: 0.03}
