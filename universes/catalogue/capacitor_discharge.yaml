id: capacitor_discharge
field: electromagnetism
setting: A charged capacitor drains through a resistor.
inputs:
  start_voltage: {range: [1, 10], unit: V, meaning: at time zero}
  time: {range: [0, 4], unit: s, meaning: since the switch closed}
  resistance: {range: [1, 5], unit: kΩ, meaning: of the resistor}
outputs:
  voltage:
    unit: mV
    meaning: shown by the meter
    law: k*start_voltage*exp(-b*time/resistance)
    variants:
      - k*start_voltage*exp(-b*time/resistance**p)
      - k*start_voltage/(1 + c*time/resistance)
constants:
  k: {range: [4, 1250], log: true}
  c: {range: [2, 5]}
  b: {range: [0.5, 1.5]}
  p: {range: [0.55, 0.85]}
