"""The turns of phrase by which `cues` knows an instruction.

Each is a regular expression for whole words of a sentence in lower case, with its apostrophes removed.
"""

import re


def _anywhere(*phrases: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{'|'.join(phrases)})(?!\w)")


def _at_start(*phrases: str) -> re.Pattern[str]:
    return re.compile(rf"^(?:{'|'.join(phrases)})(?!\w)")


# What comes before the substance of a sentence

FILLER = _at_start(
    "ok|okay|alright|yes|yeah|yep|na|sure|great|good|cool|thanks",
    "so|and|but|also|then|now|well|hm+|mh+|oh|ah|btw",
    "first|next|finally|note|important|please|pls|just",
)
ASKING = _at_start(
    "(?:can|could|would|will) (?:you|we)",
    "lets|let us|go ahead and|try to",
    "(?:i want|i need|i would like|id like) (?:you )?to",
    "(?:we|you) need to",
    "please|just|also|first|now|then|quickly|actually",
)

# Rules

COMMAND = _at_start(
    "never|always|dont|do not|avoid|stop|under no",
    "make sure|ensure|keep|remember|prefer|only|stick with|stick to",
    "from now on|going forward",
    "(?:you|we) (?:must|may not|should never|should always|should not)",
    r"no (?!.* (?:applied|found|involved|made|detected)\b)\w+(?: \w+){0,4}[.!]?$",  # "No emojis."
)
RULE = _anywhere(
    "never(?! ?mind)|always|must|mustnt|avoid|make sure|ensure|prefer|preferably|remember",
    "from now on|going forward|in (?:the )?future|at all times",
    "every time|whenever|(?:after|before|for) (?:each|every)|as you go|on the go",
    "not allowed|forbidden|off limits|requirement|no need|at most|no more than",
    "i (?:dont|do not) (?:want|care)",
    "(?:and|but|so|please|just|also|then|you|lets|(?<!if )we) (?:dont|do not)",
    "(?:(?<=[,;:-] )|(?<=[(]))(?:dont|do not)",  # at the start of a clause
    "why (?:do|did|are) you",  # a complaint about a habit
)
REMINDER = _anywhere(
    "i (?:already |just )?(?:told you|asked you|said)",
    "(?:as|like) i mentioned",
    "i (?:did not|didnt) (?:say|ask|tell)",
    "how many times|you forgot|^again",
)
LIST_OF_RULES = _anywhere("rules|constraints|requirements|conventions")

# Decisions

CONTRAST = _anywhere("only|instead|rather than|keep|ideally|lets use")
"""These mark a choice even in a question, or in a very short sentence."""
FIRM = _anywhere(
    "only|instead|rather|keep|stop|ideally|especially|for now|out of scope",
    "should(?! (?:this|it|that|i) )|shouldnt|have to|has to|needs? to",
    r"(?:i|we)(?: \w+)? (?:want|wanna|would like|dont like|decided|agreed|meant)",
    "id (?:like|love|suggest|say|go)|i suggest|im (?:fine|ok|okay)|would be (?:great|nice|good|better|cleaner)",
    r"go with|lets (?:do|use|go for) (?!this|that|it)\w+",
    r"(?:leave|left)(?: \w+){1,5} (?:alone|as)",
    "(?:isnt|is not) (?:needed|necessary|required)|(?:is|are) (?:fine|enough|important)",
    "(?:what if|how about) (?:we|you)",
    "->",  # "handlers -> server/http"
)
SOFT = _anywhere(
    "lets|i think|i would|we can|we could|you can|supposed to",
    "want|needs?|please(?![.!?]*$)|actually|without|dont|not",
    "(?<!i )(?<!it )just(?! for)",
)
PROPOSAL = _anywhere("lets|i think|we can|we could|can we|could we|we need")
OBJECTION = _anywhere(
    "^no|^nope|^nah|^wrong|thats (?:not|wrong|too)",
    "why (?:do|did|are) you|why (?:would|dont|not) (?:you|we|just)",
    "(?:cant|shouldnt|couldnt) we",
)
MANNER = _at_start(
    "use(?! case)|follow|focus|assume|treat|default|limit|pin|target|support|allow",
    "skip|ignore|leave|drop|hide|disable",
    "be|answer|respond|reply|ask|return|store|put",
    "name|call (?:it|them|the)|make (?:it|this|that|them|the)",
    r"write(?: \w+){0,3} in",
)
"""Verbs that say how the work is to be done."""
EDIT = _at_start("rename|move|switch|replace|remove|get rid|delete|revert|change|split|inline|simplify|unify")

# What is no instruction

CHORE = _at_start(
    "commit|push|pull|merge|rebase|run|rerun|build|test|try|retry|open|close",
    "check|double check|verify|look|take a look|have a look|read|review|see",
    "show|tell|give|provide|explain|describe|list|summari[sz]e|propose|suggest",
    "find|search|investigate|debug|analy[sz]e|think|figure|help|do an?",
    "fix|address|tackle|work on|continue|proceed|resume|start|go(?! with)",
    "(?:create|make|open) (?:a |an |the )?(?:new |draft )?(?:branch|pr|pull request|commit|issue)",
    "abandon|stash|checkout|check out|squash|deploy|release|publish|restart|reinstall",
    r"(?:put|turn|write)(?: \w+){1,4} (?:in|into|up in|down in) an?(?: \w+){0,2} (?:memo|list|report|file)",
    r"(?:do|implement|add|update) (?:it|this|that|these|those|them|both|all|\d+)",
)
ABOUT_THE_CHORE = _anywhere(
    r"(?:i|we)(?: \w+)? (?:want|wanna|would like|need) (?:to )?(?:run|see|know|check|test|try|understand)",
    r"(?:where|what|how|whether|which)(?: \w+){0,5} (?:should|needs? to|has to|have to)",
)
"""Why a chore is wanted, or what it is to find out. It sounds firm, but decides nothing."""
OBSERVATION = _at_start("(?:theres|thats|there (?:is|are|was|were)|that (?:is|was)|it was) (?:the )?only")
ABOUT_THE_PAST = _at_start("did|was|were")
QUESTION = _at_start(
    "what(?! if| about| i | we )|whats|where|which|who|why|how(?! about)|when (?:is|do|does|did)",
    "is|isnt|are|was|were|does|did|do (?:i|we|you)|has|have (?:we|you)|will|would(?! be)|can i",
    "any|anything|wondering|question",
    ".*, (?:right|correct)[?]$",
)
REPORT = _anywhere(
    "i (?:dont|do not|cant|can not) (?:know|understand|see|get|remember|find)|not sure|no idea",
    "(?:does|did|is|are)(?: not|nt) (?:seem|work|working|show|showing|happen)",
    "not working|still (?:not|fails?|failing|broken)",
    "(?:i|it|they|he|she) (?:did not|didnt)",
    "i (?:just )?(?:ran|tried|got|saw|noticed|tested|merged|pushed|built)",
    "(?:im|i am) (?:getting|seeing)",
)
PLEASANTRY = _at_start(r"(?:keep going|keep working|dont worry|never ?mind|no problem|no worries|no idea)[\w ]*[.!]?$")
PERSONAL = _anywhere("i|id|im|we|lets|please|can you")
"""A sign that the user wrote a sentence themselves, though it stands among pasted ones."""

# Other languages

FOREIGN_RULE = _anywhere(
    "nie|niemals|immer|nicht|keine?n?|nur|muss|müssen",
    "jamais|toujours|pas|doit|uniquement",
    "nunca|siempre|sempre|solo|sólo|debe|deve|não|no|mai|non",
    "nooit|altijd|niet|geen|nigdy|zawsze",
    "никогда|всегда|не|только|нельзя",
)
UNSPACED_RULE = re.compile("不要|不能|不得|必须|必須|禁止|永远|始终|务必|必ず|ないで|常に|絶対|절대|항상|반드시|마세요")
