"""The choices of method that a study keeps for as long as it lives."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Conventions:
    """The defaults are today's. A study that an earlier release began has that release's."""

    withholds: bool = True  # whether paragraphs with dev or test text are left out of training
    withheld_in_keys: bool = True
    shares_items: bool = True  # whether all conditions are scored on the items that the whole corpus covers
    reshuffles_control: bool = True  # whether a control is shuffled anew for each pass, with the same loss weights
    tries_other_rates: bool = True  # whether a search for an order also tries a shuffle at other learning rates
    sized_epochs: bool = True  # whether unset passes follow the size of the text
    tries_prefix_task: bool = True  # whether job=truncate does so unasked
    wide_search: bool = True  # whether passes, width and the vocabulary are searched, around what the user has set
