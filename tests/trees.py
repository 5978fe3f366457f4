"""Small trees in the publishers' own layouts, with their traps."""

import json
import shutil
import tarfile
from io import BytesIO
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

from harness.conformance.task import picture
from harness.datasets.readers.genimage import synsets

FAKE_NAMES = {
    "glide/imagenet_glide": "GLIDE_1000_200_{h:02d}_{c:03d}_glide_{n:05d}.png",
    "VQDM/imagenet_ai_0419_vqdm": "VQDM_1000_200_{h:02d}_{c:03d}_vqdm_{n:05d}.png",
    "ADM/imagenet_ai_0508_adm": "{c}_adm_{n}.PNG",
    "BigGAN/imagenet_ai_0419_biggan": "{c:03d}_biggan_{n:05d}.png",
    "Midjourney/imagenet_midjourney": "{c}_midjourney_{n}.png",
    "Stable Diffusion V1.4/imagenet_ai_0419_sdv4": "{c:03d}_sdv4_{n:05d}.png",
    "stable_diffusion_v_1_5/imagenet_ai_0424_sdv5": "{c:03d}_sdv5_{n:05d}.png",
    "wukong/imagenet_ai_0424_wukong": "{c}_wukong_image{n}.png",
}
FFPP_PAIRS = {"train": [["033", "097"], ["071", "054"]], "val": [["720", "672"]]}
FFPP_PAIRS["test"] = [["953", "974"]]
FFPP_METHODS = {"Deepfakes": "DF", "Face2Face": "F2F", "FaceSwap": "FS", "NeuralTextures": "NT"}
FRAMES = ("001", "014", "1169")


def write(path, data):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)


def put(path, label=0, size=None, colour="red", **options):
    """A picture of its own, in the format of its suffix."""
    image = Image.open(BytesIO(picture(str(path), label, colour)))
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    image.resize(size or image.size).save(path, **options)


def own_folders(root, pattern="{label}/{content}/{number}.png", count=40):
    for content, label, number in product(("red", "blue"), (0, 1), range(count)):
        name = pattern.format(label=("real", "fake")[label], content=content, number=number)
        put(Path(root, name), label, colour=content)
    return Path(root)


def cifake(root):
    suffixes = ["", *(f" ({number})" for number in range(2, 11))]
    for pool, label, suffix, number in product(("train", "test"), (0, 1), suffixes, range(5)):
        put(Path(root, pool, ("REAL", "FAKE")[label], f"{number}{suffix}.jpg"), label)
    return Path(root)


def genimage(root, subsets=FAKE_NAMES, classes=(0, 808), count=1):
    for subset, index, number in product(subsets, classes, range(count)):
        folder = Path(root, subset)
        name = FAKE_NAMES[subset].format(h=index // 100, c=index, n=number)
        put(folder / "train/ai" / name, 1)
        real = folder / f"train/nature/{synsets()[index]}_{number}.JPEG"
        put(real, 0, (24 + number, 20), quality=96)
        if number == 0:
            put(folder / "val/ai" / FAKE_NAMES[subset].format(h=index // 100, c=index, n=74), 1)
            put(folder / f"val/nature/ILSVRC2012_val_{index:08d}.JPEG", 0, (30, 20), quality=96)
    return Path(root)


def aiface(root, videos=2):
    """Its split is by image, so each video is in both files."""
    header = (
        "Image Path,Predicted Gender,Predicted Age,Skin Tone,Target,Skin Tone Group,Intersection"
    )
    lines = {"train": [header], "test": [header]}
    for tone, label, video, frame in product((4, 5, 6, 8), (0, 1), range(videos), (0, 1)):
        scene = f"{tone:02d}{f'_{video:02d}' * label}__exit_{'abcdefghijkl'[video]}_room"
        for name in (
            f"deepfakes/dfd/{scene}{'__YVGY8LOK' * label}_{frame}.png",
            f"deepfakes/dfdc/crop_img/0_{tone}{label}{video}_{frame}.png",
        ):
            put(Path(root, "images", name), label)
            lines[("train", "test")[frame]] += [f"/AI_Face_imagesV2/{name},1,3,{tone},{label},1,4"]
    put(Path(root, "images/DMs/DCFACe/7856/6.jpg"), 1)
    lines["train"] += ["AI_Face_imagesV2/DMs/DCFACe/7856/6.jpg,1,3,6,1,1,4", lines["train"][1]]
    for split, text in lines.items():
        write(Path(root, f"AI_Face_annotationsV2/{split}_data.csv"), "\n".join(text))
    return Path(root)


def deepfakebench(root, df40=("uniface",)):
    rgb = Path(root, "datasets/rgb")

    def video(folder, label):
        for frame in FRAMES:
            put(rgb / folder / f"{frame}.png", label)
        listed = [f"../datasets/rgb/{folder}/{frame}.png" for frame in reversed(FRAMES)]
        return {Path(folder).name: {"frames": [path.replace("/", "\\") for path in listed]}}

    def videos(start, names, label):
        return {k: v for name in names for k, v in video(f"{start}/frames/{name}", label).items()}

    def listing(name, labels):
        write(Path(root, f"dataset_json/{name}.json"), json.dumps({name: labels}))

    def everywhere(entry):
        return dict.fromkeys(("train", "val", "test"), entry)

    ffpp, originals = {}, "FaceForensics++/original_sequences"
    for split, pairs in FFPP_PAIRS.items():
        write(rgb / f"FaceForensics++/{split}.json", json.dumps(pairs))
        reals = videos(f"{originals}/youtube/c23", np.ravel(pairs), 0)
        ffpp.setdefault("FF-real", {})[split] = {"c23": reals}
        swaps = ["_".join(pair[::step]) for pair in pairs for step in (1, -1)]
        for method, short in FFPP_METHODS.items():
            fakes = videos(f"FaceForensics++/manipulated_sequences/{method}/c23", swaps, 1)
            ffpp.setdefault(f"FF-{short}", {})[split] = {"c23": fakes}
    listing("FaceForensics++", ffpp)
    for frame in sorted(rgb.glob("FaceForensics++/*/*/c23/frames/*/*.png")):
        put(str(frame).replace("/frames/", "/masks/"))
        points = BytesIO()
        np.save(points, np.random.default_rng(int(frame.stem)).integers(40, 216, (81, 2)))
        write(str(frame.with_suffix(".npy")).replace("/frames/", "/landmarks/"), points.getvalue())
    video("FaceForensics++/manipulated_sequences/FaceShifter/c23/frames/033_097", 1)

    reals = videos(f"{originals}/actors/c23", ["01__exit_room", "02__exit_room"], 0)
    start = "FaceForensics++/manipulated_sequences/DeepFakeDetection/c23"
    fakes = videos(start, ["01_02__exit_room__YVGY8LOK"], 1)
    labels = {"DFD_real": everywhere({"c23": reals}), "DFD_fake": everywhere({"c23": fakes})}
    listing("DeepFakeDetection", labels)

    labels = {}
    for label, kind, names in (
        (0, "Celeb-real", ["id1_0007", "id2_0001"]),
        (1, "Celeb-synthesis", ["id1_id0_0007", "id2_id0_0001"]),
    ):
        own = videos(f"Celeb-DF-v2/{kind}", names, label)
        labels[f"CelebDFv2_{('real', 'fake')[label]}"] = everywhere({names[0]: own[names[0]]}) | {
            "train": own
        }
    listing("Celeb-DF-v2", labels)
    tested = "1 Celeb-real/id1_0007.mp4\r\n0 Celeb-synthesis/{}id1_id0_0007.mp4\r\n"
    write(rgb / "Celeb-DF-v2/List_of_testing_videos.txt", tested.format(""))

    video("Celeb-DF-v3/Celeb-real/id1_0007", 0)
    for method in ("TalkingFace/Real3DPortrait", "FaceSwap/Celeb-DF-v2"):
        video(f"Celeb-DF-v3/Celeb-synthesis/{method}/id1_id0_0007", 1)
    write(
        rgb / "Celeb-DF-v3/List_of_testing_videos.txt", tested.format("TalkingFace/Real3DPortrait/")
    )

    labels = {}
    for label, name in enumerate(("twvwytkmbz", "aalscayrfi")):
        own = videos("DFDC/test", [name], label)
        bare = {"label": "DFDC_Real"} | own[name]
        labels[f"DFDC_{('Real', 'Fake')[label]}"] = {"train": {}, "val": bare, "test": own}
    listing("DFDC", labels)
    write(rgb / "DFDC/test/labels.csv", "filename,label\ntwvwytkmbz.mp4,0\naalscayrfi.mp4,1\n")

    reals = videos("DeeperForensics-1.0/source_videos/M004", ["M004_light_up"], 0)
    fakes = videos("DeeperForensics-1.0/manipulated_videos/end_to_end", ["480_W133"], 1)
    labels = {"DF_real": everywhere(reals), "DF_fake": {"test": fakes}}
    listing("DeeperForensics-1.0", labels)

    for method in df40:
        fakes = videos(f"DF40/{method}/ff", ["953_974"], 1)
        text = json.dumps({"Real": ffpp["FF-real"]["test"]["c23"], "Fake": fakes})
        moved = json.loads(text.replace(r"..\\datasets\\rgb", "deepfakes_detection_datasets"))
        listing(f"{method}_ff", {f"{method}_{k}": {"val": v, "test": v} for k, v in moved.items()})
    return Path(root)


def wilddeepfake(root):
    for label, pool, number in product((0, 1), ("train", "test"), (1, 2)):
        word = ("real", "fake")[label]
        folder = Path(root, f"deepfake_in_the_wild/{word}_{pool}")
        for frame in (9, 942):
            put(folder / f"{number}/{word}/131/{frame}.png", label)
        with tarfile.open(folder / f"{number}.tar.gz", "w:gz" if number == 1 else "w") as tar:
            tar.add(folder / str(number), str(number))
        shutil.rmtree(folder / str(number))
    return Path(root)
