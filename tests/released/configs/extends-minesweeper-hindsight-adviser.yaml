extends: minesweeper-hindsight-adviser
seed: 3
