"""The first page."""

from fastapi import APIRouter, Request, Response

from wattsieve.services.app.web import TheService, render

router = APIRouter()


@router.get("/")
def start(request: Request, service: TheService) -> Response:
    """List the homes."""
    return render(request, "start.html", homes=service.store.homes)
