%YAML:1.0
---
image_width: 640
image_height: 480
distortion_model: plumb_bob
camera_matrix: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [519.4619138916147, 0.0, 321.5906384671506, 0.0, 519.5342584616459, 237.66206164496222, 0.0, 0.0, 1.0]
distortion_coefficients: !!opencv-matrix
   rows: 1
   cols: 5
   dt: d
   data: [-0.10022280165761023, 0.02964747329044518, -0.00014077783210515266, -0.00010960704879904476, 0.0007946623825983942]
rms: 0.06504368235003703
views: 21
