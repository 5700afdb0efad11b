# Makes the shipped minesweeper-dqn: small boards first, where it learns quickly, and then large ones.
extends: minesweeper-dqn
log_every: 200
network: {channels: 48}
validation: {times: 20, games: 500, keep: last}
trainer: {precision: bf16-mixed}  # slow on a CPU without bfloat16: use 32-true there
stages:
  - {steps: 3000}
  - steps: 30000
    game: {board: 12x12/20, extra_mines: 14}
    network: {free_rounds: 10}
    learning: {learning_rate: 6.0e-3, batch_size: 40, average: 0.002}
    replay: {games: 40, buffer_size: 12000}
    exploration: {temperature: 0.08, sure_risk: 0.01, scouts: 0.25}
  # Small boards never show an end game among a hundred known mines, or a guess with far to go.
  - steps: 32000
    game: {board: 16x22/56, extra_mines: 26}
    learning: {learning_rate: 2.5e-3, batch_size: 24, average: 0.0005}
    replay: {games: 24, buffer_size: 8000}
    exploration: {temperature: 0.06, sure_risk: 0.003, scouts: 0.2, scout_chance: 0.15}
  # With almost no exploration, its chance of winning becomes that of its own play.
  - steps: 1500
    game: {board: 9x9/8, extra_mines: 7}
    learning: {learning_rate: 2.0e-4, batch_size: 32, n_steps: 16, average: 0.005}
    replay: {games: 32, buffer_size: 3000}
    exploration: {temperature: 0.01, sure_risk: 0.002, scouts: 0.05}
