# The shipped minesweeper-dqn: the weights of minesweeper-dqn-large (--init), for a short while on
# small boards and with almost no exploration. So its chance of winning is that of its own play.
extends: minesweeper-dqn-large
steps: 1800
game: {board: 9x9/8, extra_mines: 5}
learning: {learning_rate: 3.0e-4, batch_size: 32, n_steps: 16, average: 0.005}
replay: {games: 32, buffer_size: 3000}
exploration: {temperature: 0.01, sure_risk: 0.002, scouts: 0.05}
