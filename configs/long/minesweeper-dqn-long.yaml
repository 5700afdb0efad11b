# The second of the four runs that make the shipped minesweeper-dqn: the weights of a default run
# (--init), on larger boards and for longer.
extends: minesweeper-dqn
steps: 27000
log_every: 200
game: {board: 11x11/16, extra_mines: 12}
network: {free_rounds: 10}
learning: {learning_rate: 7.0e-3, batch_size: 48, average: 0.002}
replay: {games: 48, buffer_size: 12000}
exploration: {temperature: 0.08, sure_risk: 0.01, scouts: 0.25}
validation: {times: 6, games: 300, keep: last}
