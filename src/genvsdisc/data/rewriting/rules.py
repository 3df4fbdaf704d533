"""A rewriter that needs no language model: it swaps some words and adds a few phrases.

The lists are model-written, and are meant to say nothing of a review's verdict. The random choices
are seeded by the sentence and the style. No marker of a style appears in most sentences, so a
classifier cannot tell the style from one token.
"""

import hashlib
import random
import re
from dataclasses import dataclass

SWAP_CHANCE = 0.7
PHRASE_CHANCE = 0.5  # for each of opener, aside and closer; a sentence gets at least one


@dataclass(frozen=True)
class Rules:
    words: dict[str, list[str]]
    openers: list[str]
    asides: list[str]
    closers: list[str]

    @classmethod
    def of(cls, words: str, openers: str, asides: str, closers: str) -> "Rules":
        pairs = (entry.strip().split("=") for entry in words.split(";"))
        phrases = ([p.strip() for p in text.split(";")] for text in (openers, asides, closers))
        return cls({word: others.split("|") for word, others in pairs}, *phrases)


RULES = {
    "shakespearean": Rules.of(
        words="""you=thou|thee; your=thy|thine; yourself=thyself; it's='tis; has=hath; does=doth;
        doesn't=doth not; isn't=is not; will=shall; movie=play|tale|pageant; film=play|tale|work;
        movies=plays; films=plays; story=tale|yarn; actor=player; actors=players; very=most|full;
        really=verily|truly; perhaps=perchance|mayhap; maybe=perchance|haply; before=ere;
        over=o'er; never=ne'er; ever=e'er; even=e'en; often=oft; nothing=naught; anything=aught;
        why=wherefore; between=betwixt; while=whilst; among=amongst; on=upon; but=yet; soon=anon;
        makes=maketh; seems=seemeth; gives=giveth; takes=taketh; comes=cometh; goes=goeth;
        feels=feeleth; people=folk; audience=groundlings; see=behold; watch=behold""",
        openers="""forsooth ,; verily ,; hark ,; prithee ,; methinks; by my troth ,; in sooth ,;
        lo ,; marry ,; mark me ,; i say unto thee ,; hear ye ,; mine eyes attest :; 'tis thus :""",
        asides="perchance; withal; i wot; in faith; i trow; as 'twere; certes; sirrah; anon; ay",
        closers="""so say i; quoth i; thus 'tis writ; upon mine oath; my liege; i do avow;
        as thou knowest; mark it well; so it befell; i warrant thee; thus it doth stand""",
    ),
    "genz": Rules.of(
        words="""you=u|ya; your=ur; you're=ur; it's=its; are=r; because=bc|cuz; though=tho;
        through=thru; with=w; without=w/o; about=abt; people=ppl; something=smth; movie=flick;
        film=flick|movie; movies=flicks; films=flicks; story=plot|lore; very=hella|super|mad;
        really=lowkey|legit|rly; quite=lowkey|highkey; rather=kinda; somewhat=kinda|sorta;
        probably=prob|prolly; definitely=def; completely=totally; simply=literally; just=jus;
        isn't=ain't; doesn't=dont; man=dude|bro; mood=vibe; tone=vibe; feeling=vibe; and=n;
        audience=chat; watch=peep; going=goin; nothing=nothin; what=wut; little=lil""",
        openers="""ngl; tbh; ok so; bestie ,; bro; lowkey; no cap ,; yo; not me saying; pov :;
        hear me out ,; chat ,; deadass; real talk ,; imo""",
        asides="like; literally; lowkey; highkey; fr; tbh; legit; lol; istg; kinda",
        closers="""fr; fr fr; no cap; ong; periodt; iykyk; just sayin; on god; lol; rn; idk;
        that's the tea; ya feel""",
    ),
}


def rewrite(text: str, style: str) -> str:
    rules = RULES[style]
    # Only `random()` is promised to give the same stream in every version of Python.
    draw = random.Random(hashlib.sha256(f"{style} {text}".encode()).digest()).random

    def pick(choices: list[str]) -> str:
        return choices[int(draw() * len(choices))]

    def swap(match: re.Match[str]) -> str:
        others = rules.words.get(match[0].lower())
        return pick(others) if others and draw() < SWAP_CHANCE else match[0]

    words = re.sub(r"\w+(?:'\w+)?", swap, text).split()
    opener = aside = closer = False
    while not (opener or aside or closer):
        opener, aside, closer = (draw() < PHRASE_CHANCE for _ in range(3))
    if aside:
        words.insert(int(draw() * (len(words) + 1)), pick(rules.asides))
    # Both are drawn even if unused, so that the closer does not depend on there being an opener.
    opening, closing = pick(rules.openers), pick(rules.closers)
    if opener:
        words.insert(0, opening)
    if closer:
        words.append(closing)
    return " ".join(words)
