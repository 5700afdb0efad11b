extends: minesweeper-hindsight-adviser-large
seed: 3
