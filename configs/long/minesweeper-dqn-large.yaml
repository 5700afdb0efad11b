# The shipped minesweeper-dqn: the weights of minesweeper-dqn-long (--init), on large boards. Small
# ones never show it an end game among a hundred known mines, or a guess with most of a board to go.
extends: minesweeper-dqn-long
steps: 3600
game: {board: 16x22/46, extra_mines: 34}
learning: {learning_rate: 1.5e-3, batch_size: 20, average: 0.003}
replay: {games: 20, buffer_size: 6000}
exploration: {temperature: 0.06, sure_risk: 0.003, scouts: 0.2, scout_chance: 0.15}
validation: {times: 1}
