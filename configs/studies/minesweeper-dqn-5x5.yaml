# The network on the table's own board. The study sets the steps to match the table's moves.
extends: minesweeper-dqn
steps: 3300
game: {board: 5x5/3, extra_mines: 0}
learning: {batch_size: 64}
replay: {games: 128}
validation: {games: 200, keep: last}
