"""Writes a member of each family in keras.applications: applications.py FOLDER NAME..."""

import sys
from pathlib import Path

# For each, its smallest member, the side of its images, and their scale. Some sides are odd, so
# that strides pad unevenly. Families that rescale their own input take large values.
FAMILIES = {
    "convnext": ("ConvNeXtTiny", 64, 100),
    "densenet": ("DenseNet121", 64, 1),
    "efficientnet": ("EfficientNetB0", 65, 100),
    "efficientnet_v2": ("EfficientNetV2B0", 64, 100),
    "inception_resnet_v2": ("InceptionResNetV2", 107, 1),
    "inception_v3": ("InceptionV3", 107, 1),
    "mobilenet": ("MobileNet", 64, 1),
    "mobilenet_v2": ("MobileNetV2", 224, 1),
    "mobilenet_v3": ("MobileNetV3Small", 65, 100),
    "nasnet": ("NASNetMobile", 64, 1),
    "resnet50": ("ResNet50", 224, 1),
    "resnet_v2": ("ResNet50V2", 65, 1),
    "vgg": ("VGG16", 32, 1),
    "xception": ("Xception", 71, 1),
}

if __name__ == "__main__":
    import keras
    from inference.models import classifier, write

    for name in sys.argv[2:]:
        builder, side, scale = FAMILIES[name]
        keras.backend.clear_session()
        keras.utils.set_random_seed(1)
        write(
            classifier(getattr(keras.applications, builder), side), Path(sys.argv[1], name), scale
        )
