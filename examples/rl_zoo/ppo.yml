# python -m rl_zoo3.train --algo ppo --env RetinaRobot-v0 --gym-packages gym_visualrl --conf-file ppo.yml
RetinaRobot-v0: &retina
  policy: MlpPolicy
  n_timesteps: 102400
  n_envs: 16
  n_steps: 64
  batch_size: 256
  n_epochs: 5
  learning_rate: 0.003
  gamma: 0.97
  gae_lambda: 0.9

RetinaRobotAsymmetric-v0: *retina

PhotoRoom-v0:
  policy: CnnPolicy
  n_timesteps: 102400
  n_envs: 8
  n_steps: 128
  batch_size: 256
  n_epochs: 4
  ent_coef: 0.01
