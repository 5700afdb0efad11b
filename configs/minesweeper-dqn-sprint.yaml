# A small minesweeper-dqn, which wins three beginner games in four within seconds.
extends: minesweeper-dqn
steps: 400
game: {board: 7x7/6, extra_mines: 4}
network: {channels: 16, rounds: 3, free_rounds: 0}
lessons: {later_looks: 6}
play: {rounds: null, symmetries: false}
validation: {times: 2, games: 300}
