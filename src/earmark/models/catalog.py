"""The one table of models: where each comes from, its pinned revision, hashes, sizes, licence and class.

A new model is one file with a class that follows its role's protocol, and one row here.
"""

from dataclasses import dataclass

WHISPER = "earmark.transcription.whisper.model:Whisper"
SPARE_WHISPER = "small"  # for what Parakeet cannot write; it is fetched only when that is met
PRESETS = {  # the model for each role
    "standard": {"turns": "segmentation", "voice": "campplus", "words": "parakeet", "languages": "tiny"},
    "lite": {"turns": "segmentation", "voice": "ge2e", "words": "base"},
}


@dataclass(frozen=True)
class File:
    path: str  # as the publisher names it
    size: int | None = None  # bytes
    sha256: str | None = None


@dataclass(frozen=True)
class Model:
    name: str
    role: str
    licence: str
    host: str  # "bundled" (from a PyPI package, or our own), "huggingface", "modelscope" or "zenodo"
    repository: str
    revision: str
    files: tuple[File, ...]
    implementation: str = ""  # module:class; the module's `prepare`, if it has one, fetches and converts the model
    any_weights: bool = False  # a file in EARMARK_MODELS may be a re-saved or fine-tuned one
    build: int = 1  # raise it whenever the output of the model's builder changes

    @property
    def size(self) -> int:
        return sum(file.size or 0 for file in self.files)


def _whisper(name: str, licence: str, revision: str, *facts: tuple[int, str]) -> Model:
    paths = ("config.json", "generation_config.json", "tokenizer.json", "model.safetensors")
    files = tuple(File(path, *fact) for path, fact in zip(paths, facts, strict=True))
    return Model(name, "words", licence, "huggingface", f"openai/whisper-{name}", revision, files, WHISPER)


_TOKENIZER = (2480466, "27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566")

# fmt: off
MODELS = {model.name: model for model in (
    Model("silero", "speech", "MIT", "bundled", "silero-vad", "6.3", (
        File("silero_vad/data/silero_vad.onnx", 2204103,
             "f6f4407b41e05e277e7f5cfd9b9ae957b1dfe763c6076a934734c0b448e09b31"),),
          "earmark.vad.silero:SileroVad"),
    Model("segmentation", "turns", "MIT", "huggingface", "onnx-community/pyannote-segmentation-3.0",
          "733a93b6473d019a773298e08cefa686894b1854", (
        File("onnx/model.onnx", 5986908,
             "057ee564753071c0b09b5b611648b50ac188d50846bff5f01e9f7bbf1591ea25"),),
          "earmark.diarization.diarizer:SegmentingDiarizer", build=2),
    Model("campplus", "voice", "Apache-2.0", "modelscope",
          "iic/speech_campplus_sv_zh_en_16k-common_advanced", "v1.0.0", (
        File("campplus_cn_en_common.pt", 28044640,
             "92f29b94e6948786a26778c9e302525d185bb08c8b9f5252ed98776902840199"),),
          "earmark.embedding.campplus:CamPlusPlus", build=2),
    Model("ge2e", "voice", "Apache-2.0", "bundled", "resemblyzer", "0.1.4", (
        File("resemblyzer/pretrained.pt", 17090379,
             "39373b86598fa3da9fcddee6142382efe09777e8d37dc9c0561f41f0070f134e"),),
          "earmark.embedding.ge2e:Ge2e"),
    Model("titanet", "voice", "CC-BY-4.0", "huggingface", "nvidia/speakerverification_en_titanet_large",
          "0dc382f40121a5fbd34db10a2bb04d826c2be6a8", (
        File("speakerverification_en_titanet_large.nemo", 101621760,
             "e838520693f269e7984f55bc8eb3c2d60ccf246bf4b896d4be9bcabe3e4b0fe3"),),
          "earmark.embedding.titanet:TitaNet", any_weights=True),
    Model("music", "music", "Apache-2.0", "bundled", "earmark", "1", (), "earmark.separation.music:MusicDetector"),
    Model("builtin", "stem", "Apache-2.0", "bundled", "earmark", "1", (),
          "earmark.separation.builtin:BuiltinSeparator"),
    Model("umxhq", "stem", "MIT", "zenodo", "open-unmix/umxhq", "3370489", (
        File("vocals-b62c91ce.pth", 35637796,
             "b62c91cedbc7a066f1778ead5b5cecb377aa3a46a31af1cce7c5c8769339d083"),),
          "earmark.separation.umx:OpenUnmix", any_weights=True),
    Model("parakeet", "words", "CC-BY-4.0", "huggingface", "nvidia/parakeet-tdt-0.6b-v3",
          "541d1f99c6b0c3cd0b11a95167540bb8edefd82b", (
        File("tokenizer.json", 1159960, "bd321b096832a3f270bd3b2a88823957920f1a5c5ada71114a26ea729d0cbe91"),
        File("model.safetensors", 2508311120,
             "3a2026366188c8c68598edbbff92f8d11590a08e0ae2e6775544e7b07d6a5e11"),),
          "earmark.transcription.parakeet.model:Parakeet"),
    _whisper("tiny", "Apache-2.0", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
             (1983, "ffdccec4f3211f4c63310f2b7098f309fe70f3952cedc5e4d11e43f5b2379b98"),
             (3747, "a5d5325911f16e74001a72fa13d6e208eee51548f994646de1f4b4cc8b35b512"),
             _TOKENIZER,
             (151061672, "7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395")),
    _whisper("base", "Apache-2.0", "e37978b90ca9030d5170a5c07aadb050351a65bb",
             (1983, "a153c53883a6799b6f056b4a8d1a515c9926d03994682ba88a7616618d7da0c1"),
             (3807, "444b3f636d2fff89dd9ecf549e2a085b61f7ff0fa0246d4628bac6a3b8cc9ba4"),
             _TOKENIZER,
             (290403936, "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b")),
    _whisper("small", "Apache-2.0", "973afd24965f72e36ca33b3055d56a652f456b4d",
             (1967, "e6a2b489da1b5aed65a8eb8d1e7466fa867ad5643a8bc138ba708bd56b2875c4"),
             (3868, "71565b8ef50d0bf7a1193ed4bbed195b94e70c18894d81bba2f1233dcec3ab53"),
             _TOKENIZER,
             (966995080, "1d7734884874f1a1513ed9aa760a4f8e97aaa02fd6d93a3a85d27b2ae9ca596b")),
    _whisper("medium", "Apache-2.0", "abdf7c39ab9d0397620ccaea8974cc764cd0953e",
             (1991, "18706810eb740d1dc54d1db181358d5f8578600d0f449e51dfd4798c0223a1f5"),
             (3755, "503290bc2da3923915d96a96ab96ddaa76e7ea18fbd4c5c1822a2947c82c86db"),
             _TOKENIZER,
             (3055544304, "62f73550fa6db24b0c6f6c5962bd0dae80fa644e93cde9cd9c3792971b47fd28")),
    _whisper("large-v3-turbo", "MIT", "41f01f3fe87f28c78e2fbf8b568835947dd65ed9",
             (1256, "c5b526b3e3cd64cd8940dabb45e8ba726629e22d8ed389c29b552f9140daf04a"),
             (3772, "cce11bfe3aaa6ae9e072ea2637caaec8795e68d9b67e655a5af16ee509681a4c"),
             (2710337, "297b13372ac43916285644fb9687add3cc62ee2a1adb60da3dc25cc94c1871fd"),
             (1617824864, "542566a422ae4f3fd23f1ba11add198fca01bbf82e66e6a2857b3f608b1eb9d1")),
)}
# fmt: on


def names_for(role: str) -> list[str]:
    return [model.name for model in MODELS.values() if model.role == role]


def implementation_of(name: str) -> str:
    """A name that is not in the table is a Whisper model's repository or folder."""
    return MODELS[name].implementation if name in MODELS else WHISPER
