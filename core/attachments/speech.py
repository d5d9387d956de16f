"""Speech to text with Whisper, on this machine. The model is loaded at first use."""

import asyncio
import io
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.attachments import limits
from core.attachments.limits import UnreadableError
from core.search.pretrained import load_model

_RATE = 16_000
_WINDOW_SAMPLES = 30 * _RATE
# Whisper invents words for silence.
_SILENCE = 0.005
# Whisper's own thresholds, for a window with no speech and for a reading that loops.
_DECODING = {
    "no_speech_threshold": 0.6,
    "logprob_threshold": -1.0,
    "compression_ratio_threshold": 2.4,
    "temperature": (0.0, 0.4),
}
# FFmpeg also reads playlists, which would have it open whatever address they name.
_CONTAINERS = "ogg,matroska,webm,mov,mp4,m4a,mp3,aac,wav,flac,amr"
_REVISIONS = {
    "openai/whisper-tiny": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
}
_REMEDY = "Check the network, or set CAIRN_SPEECH_MODEL to a Whisper model's name or folder."
# One recording at a time. Someone is waiting, so it doesn't queue behind an import's batches.
_thread = ThreadPoolExecutor(1, "speech")


async def transcribe(model_name: str, recording: bytes) -> str:
    samples = await asyncio.to_thread(_decoded, recording)
    words = ""
    if samples.size and np.abs(samples).max() > _SILENCE:
        words = await asyncio.get_running_loop().run_in_executor(
            _thread, _hear, model_name, samples
        )
    if not any(map(str.isalnum, words)):
        raise UnreadableError("I heard no words in it")
    return words


def _decoded(recording: bytes) -> NDArray[np.float32]:
    import av

    resampler, pieces, count = av.AudioResampler("flt", "mono", _RATE), [np.empty(0)], 0
    try:
        with av.open(io.BytesIO(recording), "r", options={"format_whitelist": _CONTAINERS}) as file:
            for frame in file.decode(audio=0):
                for resampled in resampler.resample(frame):
                    pieces.append(resampled.to_ndarray()[0])
                    count += resampled.samples
                if count > limits.MINUTES * 60 * _RATE:
                    raise UnreadableError(limits.TOO_LONG)
    except (av.FFmpegError, IndexError, ValueError):
        raise UnreadableError("it holds no sound that I can play") from None
    return np.concatenate(pieces, dtype=np.float32)


def _hear(model_name: str, samples: NDArray[np.float32]) -> str:
    import torch

    processor, model = _whisper(model_name)
    is_long = samples.size > _WINDOW_SAMPLES
    features = processor(
        samples,
        sampling_rate=_RATE,
        return_tensors="pt",
        return_attention_mask=True,
        truncation=False,
        padding="longest" if is_long else "max_length",
    )
    # With no task, a multilingual model may translate.
    task = {"task": "transcribe"} if model.generation_config.is_multilingual else {}
    with torch.inference_mode():
        tokens = model.generate(**features, **task, **_DECODING, return_timestamps=is_long)
    return " ".join(processor.batch_decode(tokens, skip_special_tokens=True)[0].split())


@cache
def _whisper(name: str) -> tuple[Any, Any]:
    def load(local: bool) -> tuple[Any, Any]:
        from transformers import WhisperForConditionalGeneration, WhisperProcessor

        source = {"revision": _REVISIONS.get(name, "main"), "local_files_only": local}
        model = WhisperForConditionalGeneration.from_pretrained(name, **source)
        return WhisperProcessor.from_pretrained(name, **source), model.float().eval()

    return load_model(name, load, _REMEDY)
