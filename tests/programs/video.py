"""FFmpeg's Vulkan filters, and an encoder. The result is a checksum of each frame."""

from collections.abc import Sequence

from machine import CACHE
from program import Fault, Program
from running import Failure, Run

WIDTH, HEIGHT = 320, 240


def source(pattern: str = "testsrc2", pixels: str = "yuv420p") -> str:
    return f"{pattern}=s={WIDTH}x{HEIGHT}:d=0.12,format={pixels},hwupload"


def read_beyond(axis: str) -> Fault:
    return {"memory": "image", "operation": "read", "axis": axis}


def write_at(axis: str, size: int) -> Fault:
    return {"memory": "image", "operation": "write", "axis": axis, "index": size, "length": size}


def ffmpeg(name: str, about: str, arguments: Sequence[str], quick: bool = False,
           faults: Sequence[Fault] = ()) -> Program:
    def checksums(run: Run) -> str:
        output = run.execute([CACHE / "ffmpeg/bin/ffmpeg", "-nostdin", "-v", "error", "-init_hw_device", "vulkan=gpu:0",
                              "-filter_hw_device", "gpu", *arguments, "-f", "framemd5", "-"])
        if "\n0," not in output:
            raise Failure("ffmpeg made no frame")
        return output

    return Program(f"ffmpeg-{name}", about, "conda_environment ffmpeg ffmpeg=9.0", "current", checksums,
                   route="shader_object", quick=quick, faults=faults)


def video_filter(text: str, two_inputs: bool = False, quick: bool = False, faults: Sequence[Fault] = (),
                 name: str = "") -> Program:
    inputs = f"{source()}[a];{source('smptebars')}[b];[a][b]" if two_inputs else f"{source()},"
    graph = f"{inputs}{text},hwdownload,format=yuv420p"
    if any(fault["operation"] == "write" for fault in faults):
        # With planes of one size, it does not matter whose write is seen first. A filter that writes one past the last
        # row or column leaves the first as it found it, so those are cut off.
        graph = f"{source(pixels='yuv444p')},{text},hwdownload,format=yuv444p,crop=iw-1:ih-1:1:1"
    return ffmpeg(name or text.partition("_")[0], text, ["-filter_complex", graph], quick, faults)


PROGRAMS = [
    video_filter("avgblur_vulkan", quick=True, faults=[read_beyond("x"), read_beyond("y")]),
    video_filter("blend_vulkan=all_mode=multiply", two_inputs=True),
    video_filter("bwdif_vulkan", faults=[read_beyond("y")]),
    video_filter("flip_vulkan", faults=[write_at("x", WIDTH), write_at("y", HEIGHT)]),
    video_filter("gblur_vulkan", quick=True, faults=[read_beyond("x"), read_beyond("y")]),
    video_filter("hflip_vulkan", quick=True, faults=[write_at("x", WIDTH)]),
    video_filter("interlace_vulkan"),
    video_filter("nlmeans_vulkan=r=3:p=3", faults=[read_beyond("y")]),
    video_filter("overlay_vulkan=x=40:y=24", two_inputs=True),
    video_filter("scale_vulkan=160:120"),
    video_filter("transpose_vulkan", quick=True),
    video_filter("transpose_vulkan=cclock", name="transpose-cclock", faults=[write_at("x", HEIGHT)]),
    video_filter("vflip_vulkan", faults=[write_at("y", HEIGHT)]),
    video_filter("xfade_vulkan=wipeleft:duration=0.1", two_inputs=True),
    ffmpeg("ffv1", "the encoder ffv1_vulkan",
           ["-filter_complex", source(), "-c:v", "ffv1_vulkan", "-level", "4", "-strict", "experimental"]),
]
