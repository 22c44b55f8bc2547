"""The photo-textured room of Ueno, Kajihara and Takubo, and the layouts that grow out of it."""
