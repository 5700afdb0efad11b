# sudoku-dqn's rules, rewards, starting boards and training, with the reference's network.
extends: sudoku-dqn
network: {name: reference}
validation: {keep: last}
