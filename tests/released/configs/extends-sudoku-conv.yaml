extends: sudoku-conv
learning: {loss: huber, gamma: 0.9}
network: {bounded: false}
