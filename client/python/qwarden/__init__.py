"""Asks qwardend about batch jobs, waits for them, and sets their limits.

    outcome = qwarden.Client().wait(job_id, max_blocked="30m")
    for result in outcome["results"]:
        print(result["id"], result["text"])
"""

from .client import Client
from .errors import Error, Refused, Unavailable
from .replies import Action, Event, Exit, Explained, Job, Outcome, Result

__all__ = ["Action", "Client", "Error", "Event", "Exit", "Explained", "Job", "Outcome", "Refused",
           "Result", "Unavailable"]
