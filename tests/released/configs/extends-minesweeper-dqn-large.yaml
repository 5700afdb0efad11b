extends: minesweeper-dqn-large
seed: 3
learning: {learning_rate: 1.0e-3}
