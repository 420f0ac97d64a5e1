id: doppler_shift
field: waves
setting: A whistle moves towards a microphone.
inputs:
  pitch: {range: [100, 800], unit: Hz, meaning: of the whistle at rest}
  speed: {range: [5, 120], beyond: [120, 180], unit: m/s, meaning: of approach}
outputs:
  shift:
    unit: Hz
    meaning: rise in the pitch that is heard
    law: k*pitch*speed/(c - speed)
    variants:
      - k*pitch**p*speed/(c - speed)
      - k*pitch*speed/(c + speed)
constants:
  k: {range: [0.06, 18.75], log: true}
  c: {range: [260, 400]}
  p: {range: [0.6, 0.88]}
