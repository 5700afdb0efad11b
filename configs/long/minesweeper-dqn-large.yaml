# The third of the four runs that make the shipped minesweeper-dqn. Small boards never show it an
# end game among a hundred known mines, or a guess with most of a board to go.
extends: minesweeper-dqn-long
steps: 16000
game: {board: 16x22/50, extra_mines: 32}
learning: {learning_rate: 2.5e-3, batch_size: 24, average: 0.001}
replay: {games: 24, buffer_size: 8000}
exploration: {temperature: 0.06, sure_risk: 0.003, scouts: 0.2, scout_chance: 0.15}
validation: {times: 1}
