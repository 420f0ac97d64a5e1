id: sound_intensity
field: waves
setting: A loudspeaker plays in the open.
inputs:
  power: {range: [1, 20], unit: W, meaning: of the loudspeaker}
  distance: {range: [1.5, 5], unit: m, meaning: from it}
outputs:
  intensity:
    unit: mW/m^2
    meaning: at the microphone
    law: k*power/distance**2
    variants:
      - k*power/distance**p
      - k*power*exp(-b*distance)/distance
constants:
  k: {range: [4, 1250], log: true}
  p: {range: [1.15, 1.85]}
  b: {range: [0.1, 0.35]}
