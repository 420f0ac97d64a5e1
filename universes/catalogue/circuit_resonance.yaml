id: circuit_resonance
field: electromagnetism
setting: A coil and a capacitor ring after a pulse.
inputs:
  inductance: {range: [1, 10], unit: mH, meaning: of the coil}
  capacitance: {range: [1, 10], unit: µF, meaning: of the capacitor}
outputs:
  frequency:
    unit: kHz
    meaning: of the ringing
    law: k/sqrt(inductance*capacitance)
    variants:
      - k/(sqrt(inductance)*capacitance**p)
      - k/sqrt(inductance*(capacitance + b))
constants:
  k: {range: [0.32, 100], log: true}
  p: {range: [0.62, 0.9]}
  b: {range: [1, 3]}
