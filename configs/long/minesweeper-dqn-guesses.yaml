# The shipped minesweeper-dqn: the weights of minesweeper-dqn-long (--init), in games that are played
# with as much care as in a test. So Q becomes the value of that play.
extends: minesweeper-dqn-long
steps: 4000
game: {board: 10x10/11, extra_mines: 12}
learning: {learning_rate: 1.0e-3}
exploration: {temperature: 0.03, sure_risk: 0.003}
validation: {times: 1}
