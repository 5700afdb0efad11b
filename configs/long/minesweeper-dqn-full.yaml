# Makes the shipped minesweeper-dqn. It is sized for a GPU, and would take hours on a CPU.
extends: minesweeper-dqn
log_every: 100
network: {channels: 32}
play: {sure_risk: 0.002}
validation: {times: 16, games: 300, keep: last}
trainer: {precision: bf16-mixed, compile: true}
stages:
  # It learns quickly on small boards.
  - steps: 2000
    game: {board: 9x9/8, extra_mines: 12}
    network: {free_rounds: 10}
    learning: {batch_size: 256}
    replay: {games: 256, buffer_size: 20000, learning_starts: 1000}
  # They never show an end game among a hundred known mines, or a guess with far to go.
  - steps: 15000
    game: {board: 16x22/54, extra_mines: 28}
    learning: {learning_rate: 7.0e-3, batch_size: 768, average: 0.002}
    replay: {games: 768, buffer_size: 90000}
    exploration: {temperature: 0.06, sure_risk: 0.004, scouts: 0.2, scout_chance: 0.15}
  # With almost no exploration, its chance of winning becomes that of its own play.
  - steps: 800
    game: {board: 9x9/8, extra_mines: 12}
    learning: {learning_rate: 1.5e-4, batch_size: 256, n_steps: 16, average: 0.01}
    replay: {games: 256, buffer_size: 20000}
    exploration: {temperature: 0.01, sure_risk: 0.002, scouts: 0.05}
