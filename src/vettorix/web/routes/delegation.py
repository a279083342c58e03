"""What a session key can do to a delegated account."""

from fastapi import APIRouter

router = APIRouter(include_in_schema=False)
