id: water_waves
field: waves
setting: Long waves run along a channel.
inputs:
  wavelength: {range: [1, 12], unit: m, meaning: from crest to crest}
  depth: {range: [0.2, 3], unit: m, meaning: of the water}
outputs:
  speed:
    unit: m/s
    meaning: of a crest
    law: k*sqrt(wavelength*tanh(b*depth/wavelength))
    variants:
      - k*wavelength**p*sqrt(depth)
      - k*sqrt(wavelength + b*depth)
constants:
  k: {range: [0.08, 25], log: true}
  b: {range: [4, 8]}
  p: {range: [0.15, 0.4]}
