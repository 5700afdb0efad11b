# The shipped minesweeper-dqn: the weights of minesweeper-dqn-long (--init), taught to guess well.
# Fewer games are scouts and guesses vary more, so the win value gets more to learn from.
extends: minesweeper-dqn-long
steps: 10000
game: {board: 9x9/9, extra_mines: 11}
learning: {learning_rate: 3.0e-3, n_steps: 2, average: 0.004}
exploration: {temperature: 0.04, scouts: 0.4}
