  example:
    class: detectors.example.BlockProbe
    citation: flipbench's manual
    fidelity: adapted
    preset: frozen-clip
