"""A convolution of 14 MiB for which cuDNN's algorithm search briefly takes gigabytes."""

import torch

torch.backends.cudnn.benchmark = True
convolution = torch.nn.Conv2d(128, 128, 3, padding=1).cuda()
images = torch.ones(2, 128, 90, 160, device="cuda")
features = convolution(images)  # reported: transient
print("features:", tuple(features.shape))
