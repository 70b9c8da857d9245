"""Workers, their devices and the queues."""

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from underfoot.inspections.jobs.workload import workload


class QueueLoadSerializer(serializers.Serializer):
    name = serializers.CharField()
    processes = serializers.IntegerField(help_text="That are alive")
    waiting, running = serializers.IntegerField(help_text="Jobs"), serializers.IntegerField(help_text="Jobs")
    oldest_at = serializers.DateTimeField(allow_null=True, help_text="When the oldest job that waits was made")


class WorkerLoadSerializer(serializers.Serializer):
    name = serializers.CharField(source="worker.name")
    machine = serializers.CharField(source="worker.machine")
    queue = serializers.CharField(source="worker.queue")
    device = serializers.CharField(source="worker.device")
    release = serializers.CharField(source="worker.release", help_text="Of Underfoot")
    processes = serializers.IntegerField(source="worker.processes")
    running = serializers.IntegerField(help_text="Jobs")
    unused_gpus = serializers.ListField(source="worker.unused_gpus", child=serializers.CharField(), help_text="Why")
    is_alive = serializers.BooleanField()
    seen_at = serializers.DateTimeField(source="worker.seen_at")


class DiskSerializer(serializers.Serializer):
    machine = serializers.CharField()
    free_bytes = serializers.IntegerField(source="disk.free_bytes")
    room_bytes = serializers.IntegerField(source="disk.room_bytes", help_text="That uploads may still take")
    is_low = serializers.BooleanField(source="disk.is_low")


class WorkloadSerializer(serializers.Serializer):
    broker = serializers.BooleanField(help_text="Whether it answers")
    queues = QueueLoadSerializer(many=True)
    workers = WorkerLoadSerializer(many=True)
    disks = DiskSerializer(many=True)


@extend_schema(responses=WorkloadSerializer)
@api_view()
def status(request: Request) -> Response:
    """The queues, and the workers with their devices. It names no project."""
    return Response(WorkloadSerializer(workload()).data)


urlpatterns = [path("status/", status, name="status")]
