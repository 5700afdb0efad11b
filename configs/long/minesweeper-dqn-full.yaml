# The recipe of the shipped minesweeper-dqn: from small boards to large ones, and briefly back.
extends: minesweeper-dqn
log_every: 200
play: {sure_risk: 0.002}
validation: {times: 16, games: 300, keep: last}
stages:
  - steps: 3200
    game: {board: 8x8/9, extra_mines: 7}
    exploration: {sure_risk: 0.03, scout_chance: 0.35}
  - steps: 27000
    game: {board: 11x11/16, extra_mines: 12}
    network: {free_rounds: 10}
    learning: {learning_rate: 7.0e-3, batch_size: 48, average: 0.002}
    replay: {games: 48, buffer_size: 12000}
    exploration: {temperature: 0.08, sure_risk: 0.01, scouts: 0.25}
  # Small boards never show an end game among a hundred known mines, or a guess with far to go.
  - steps: 16000
    game: {board: 16x22/50, extra_mines: 32}
    learning: {learning_rate: 2.5e-3, batch_size: 24, average: 0.001}
    replay: {games: 24, buffer_size: 8000}
    exploration: {temperature: 0.06, sure_risk: 0.003, scouts: 0.2, scout_chance: 0.15}
  # With almost no exploration, its chance of winning becomes that of its own play.
  - steps: 1800
    game: {board: 9x9/8, extra_mines: 5}
    learning: {learning_rate: 3.0e-4, batch_size: 32, n_steps: 16, average: 0.005}
    replay: {games: 32, buffer_size: 3000}
    exploration: {temperature: 0.01, sure_risk: 0.002, scouts: 0.05}
