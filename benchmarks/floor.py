"""The floor, to compare with: FastAPI answers everything with one fixed reply of an average size."""

import os

import uvicorn
from fastapi import FastAPI, Request, Response, WebSocket

REPLY = '{"type":"observation","data":{"observation":{"message":"%s"},"done":true}}' % ("x" * 2000)

app = FastAPI()


@app.websocket("/ws")
async def socket(websocket: WebSocket) -> None:
    await websocket.accept()
    async for _ in websocket.iter_text():
        await websocket.send_text(REPLY)


@app.post("/reset")
@app.post("/step")
async def call(request: Request) -> Response:
    await request.body()
    return Response(REPLY, media_type="application/json")


if __name__ == "__main__":
    uvicorn.run(
        app,
        port=int(os.environ["PORT"]),
        log_level="critical",
        timeout_keep_alive=600,
        ws_per_message_deflate=False,
    )
